import { permanentRedirect } from "next/navigation";
import { warehouse } from "../warehouse";

export default async function OldShop() {
  await warehouse("/catalog");
  permanentRedirect("/");
}
