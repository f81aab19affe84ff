export const metadata = { title: "Brewing", description: "Water, time and leaf for each kind of tea." };

// Prerendered: it has an ETag and a long s-maxage, and can have no nonce.
export default function Brewing() {
  return (
    <>
      <h1>Brewing</h1>
      <h2 id="temperature">Water temperature</h2>
      <p>Boiling water scorches green tea. Let the kettle cool to 70 °C first.</p>
      <h2 id="time">Steeping time</h2>
      <ol>
        <li>Give green tea one minute.</li>
        <li>Give black tea four.</li>
      </ol>
    </>
  );
}
