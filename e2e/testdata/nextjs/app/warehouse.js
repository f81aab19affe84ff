// The test plays the warehouse, and so decides when a stream goes on.
export async function warehouse(path) {
  return (await fetch(process.env.WAREHOUSE + path, { cache: "no-store" })).text();
}
