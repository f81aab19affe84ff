import { connection } from "next/server";

export const metadata = { title: "Sign in", robots: { index: false } };

export default async function SignIn() {
  await connection();
  return <h1>Sign in</h1>;
}
