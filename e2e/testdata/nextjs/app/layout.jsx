import Link from "next/link";

export const metadata = {
  title: { default: "Leaf Shop", template: "%s | Leaf Shop" },
  description: "Loose teas, sold by weight.",
};

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <header>
          <nav>
            <Link href="/">Leaf Shop</Link> <Link href="/brewing">Brewing</Link>{" "}
            <Link href="/account" prefetch={false}>Your account</Link>
          </nav>
        </header>
        <main>{children}</main>
        <footer>All prices include tax.</footer>
      </body>
    </html>
  );
}
