// The only code that holds the token or talks to the daemon. It runs in the service worker.

const TIMEOUT_MS = 8000;
const CODE = /^(\d{1,5})-([A-Z0-9]{12})$/;

/** Exchanges a one-time code, whose first part is the daemon's port, for a token. */
export async function pair(typedCode) {
  const [port, ...groups] = typedCode.trim().toUpperCase().split(/[\s-]+/);
  const code = CODE.exec(`${port}-${groups.join("")}`);
  if (!code) {
    throw new Error("That is not a pairing code. Copy the whole code that `experience extension` prints.");
  }
  const browser = navigator.userAgentData.brands.map(({ brand }) => brand).filter((name) => !/^Not/.test(name));
  const name = browser.find((brand) => brand !== "Chromium") ?? "Chromium";
  const { id, token, project } = await post(port, "pair", { code: code[2], name });
  await chrome.storage.local.set({ pairing: { id, token, port: Number(port) }, project });
}

/** Calls one of the daemon's routes for the extension. */
export async function call(route, body = {}) {
  const { pairing } = await chrome.storage.local.get("pairing");
  if (!pairing) {
    throw new Error("This browser is not paired yet.");
  }
  await checkIdentity(pairing);
  return post(pairing.port, route, body, { Authorization: `Bearer ${pairing.token}` });
}

/** While the daemon is stopped, any program can take its port. That one must get no draft and no token. */
async function checkIdentity({ id, token, port }) {
  const challenge = crypto.randomUUID();
  const { proof } = await post(port, "identify", { id, challenge });
  const encoder = new TextEncoder();
  const digest = await crypto.subtle.digest("SHA-256", encoder.encode(token));
  const key = await crypto.subtle.importKey("raw", digest, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const expected = await crypto.subtle.sign("HMAC", key, encoder.encode(`${port} ${challenge}`));
  if (proof !== new Uint8Array(expected).toHex()) {
    throw wrongProgram(port);
  }
}

async function post(port, route, body, headers = {}) {
  let response;
  try {
    response = await fetch(`http://127.0.0.1:${port}/extension/${route}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...headers },
      body: JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
      credentials: "omit",
      redirect: "error",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
  } catch {
    throw new Error(`The daemon does not answer on port ${port}. Run \`experience start\`.`);
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) {
    return reply;
  }
  if (typeof reply?.error !== "string" || response.status === 404) {
    throw wrongProgram(port);
  }
  throw new Error(reply.error);
}

function wrongProgram(port) {
  return new Error(
    `Another program answers on port ${port}, so nothing is sent there. Run \`experience extension\` and pair again.`,
  );
}
