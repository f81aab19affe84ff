export default function Delivery() {
  return (
    <>
      <title>Delivery</title>
      <h1>Delivery</h1>
      <p>Parcels leave on Tuesdays, so that no plant spends a weekend in a depot. Trees travel bare-rooted.</p>
    </>
  );
}
