"use client";

import { useActionState, useEffect, useState } from "react";

export default function Basket({ add }) {
  const [count, action] = useActionState(add, 0);
  const [hydrated, setHydrated] = useState(false);
  useEffect(() => setHydrated(true), []);
  return (
    <form action={action}>
      <button disabled={!hydrated}>Add to basket ({count})</button>
    </form>
  );
}
