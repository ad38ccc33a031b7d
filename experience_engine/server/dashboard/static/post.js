export const BASE = "/dashboard";

/** Resolves to the daemon's reply, or rejects with a message for a person. */
export async function post(path, fields) {
  const response = await fetch(`${BASE}/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Dashboard-Key": localStorage.dashboardKey ?? "" },
    body: JSON.stringify(fields),
  }).catch(() => {
    throw new Error("The daemon does not answer. Run `experience dashboard` to start it again.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}
