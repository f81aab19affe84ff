import Link from "next/link";
import { connection } from "next/server";
import { teas } from "./teas";

export default async function Home() {
  await connection();
  return (
    <>
      <h1>Leaf Shop</h1>
      <p>We sell {Object.keys(teas).length} loose teas, packed on the day they are ordered.</p>
      <ul>
        {Object.entries(teas).map(([slug, tea]) => (
          <li key={slug}><Link href={`/teas/${slug}`}>{tea.name}</Link></li>
        ))}
        <li><Link href="/teas/withdrawn">Last year's harvest</Link></li>
        <li><Link href="/old-shop" prefetch={false}>The old shop</Link></li>
      </ul>
    </>
  );
}
