import { NextResponse } from "next/server";

// Next.js puts the nonce of the request's policy on each of its scripts.
export function proxy(request) {
  const policy = `default-src 'self'; script-src 'nonce-${btoa(crypto.randomUUID())}' 'strict-dynamic'; style-src 'self' 'unsafe-inline'`;
  const headers = new Headers(request.headers);
  headers.set("Content-Security-Policy", policy);
  return NextResponse.next({ request: { headers }, headers: { "Content-Security-Policy": policy } });
}

export const config = { matcher: ["/((?!_next/|api/|brewing).*)"] };
