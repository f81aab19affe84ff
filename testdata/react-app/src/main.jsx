import { lazy, Suspense, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Link, Navigate, Route, Routes, useParams } from "react-router";
import "./style.css";

const Delivery = lazy(() => import("./Delivery.jsx"));

customElements.define(
  "care-note",
  class extends HTMLElement {
    constructor() {
      super();
      this.attachShadow({ mode: "open" }).innerHTML = "<h2>Care</h2><p><slot>No advice yet.</slot></p>";
    }
  },
);

// The data is undefined while it loads, and null if there is none.
function useAPI(path) {
  const [data, setData] = useState();
  useEffect(() => {
    fetch(`/api/${path}.json`)
      .then((response) => response.json())
      .then(setData, () => setData(null));
  }, [path]);
  return data;
}

function Home() {
  const plants = useAPI("plants");
  if (!plants) return <p>Loading…</p>;
  return (
    <>
      <h1>Plants for northern gardens</h1>
      <p>We raise every plant outdoors, without peat, so that it is hardy on the day that it reaches you.</p>
      <p className="winter">We are closed until the thaw.</p>
      <ul>
        {plants.map(({ id, name }) => (
          <li key={id}>
            <Link to={`/plants/${id}`}>{name}</Link>
          </li>
        ))}
      </ul>
    </>
  );
}

function Plant() {
  const plant = useAPI(`plants/${useParams().id}`);
  if (plant === undefined) return <p>Loading…</p>;
  if (plant === null) return <Missing />;
  return (
    <article>
      <title>{plant.name}</title>
      <h1>{plant.name}</h1>
      <p>{plant.about}</p>
      <p>Price: {plant.price}</p>
      <care-note>{plant.care}</care-note>
    </article>
  );
}

function Missing() {
  return <h1>Page not found</h1>;
}

createRoot(document.getElementById("app")).render(
  <BrowserRouter>
    <nav>
      <Link to="/catalogue">Catalogue</Link>
      <span className="more">
        More <Link to="/delivery">Delivery</Link>
      </span>
    </nav>
    <main>
      <Suspense fallback={<p>Loading…</p>}>
        <Routes>
          <Route path="/" element={<Home />} />
          <Route path="/plants/:id" element={<Plant />} />
          <Route path="/delivery" element={<Delivery />} />
          <Route path="/catalogue" element={<Navigate to="/" replace />} />
          <Route path="*" element={<Missing />} />
        </Routes>
      </Suspense>
    </main>
  </BrowserRouter>,
);
