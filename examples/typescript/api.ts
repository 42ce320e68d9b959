// The client. Its types are in orderfeed.d.ts, which `npm run build` generates from openapi.yaml.
import createClient from "openapi-fetch";
import type { components, paths } from "./orderfeed.js";

export type Schemas = components["schemas"];

export const api = createClient<paths>({
  baseUrl: process.env.ORDERFEED_URL,
  headers: { Authorization: `Bearer ${process.env.ORDERFEED_API_KEY}` },
});

/** Gives the data of an answer, or throws its error. */
export async function must<Data>(call: Promise<{ data?: Data; error?: Schemas["Error"]; response: Response }>): Promise<Data> {
  const { data, error, response } = await call;
  if (data === undefined) throw new Error(`${response.url} answered ${response.status}: ${error?.message}`);
  return data;
}
