import { notFound } from "next/navigation";
import { Suspense } from "react";
import { teas } from "../../teas";
import { warehouse } from "../../warehouse";
import Basket from "./basket";

// Metadata that has to wait is streamed into the body, not the head.
export async function generateMetadata({ params }) {
  const tea = teas[(await params).slug];
  await warehouse("/catalog");
  return tea ? { title: tea.name, description: tea.notes } : {};
}

async function Stock({ shelf }) {
  return <p>In stock: {await warehouse(`/stock/${shelf}`)} tins.</p>;
}

export default async function Tea({ params, searchParams }) {
  const { slug } = await params;
  const { shelf = slug } = await searchParams;
  await warehouse("/catalog");
  const tea = teas[slug] ?? notFound();

  async function add(count) {
    "use server";
    return count + 1;
  }

  return (
    <article>
      <h1>{tea.name}</h1>
      <p>{tea.notes}</p>
      <table>
        <thead><tr><th>Weight</th><th>Price</th></tr></thead>
        <tbody><tr><td>100 g</td><td>€{tea.price}</td></tr></tbody>
      </table>
      <Suspense fallback={<p>Asking the warehouse</p>}><Stock shelf={shelf} /></Suspense>
      <Basket add={add} />
    </article>
  );
}
