// Experience Engine's plugin for OpenCode. It passes each event to experience-hook and delivers the answer.
// `experience setup` writes this file and `experience uninstall` removes it; changes to it are not kept.
import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

const COMMAND = "";
const TIMEOUT_MS = 5000;
const LONGEST_ANSWER = 1 << 20;
const DEEPEST_SUBAGENT = 16;
const MOST_SESSIONS = 200;
const EXITS_WHEN_IDLE = process.argv.includes("run");
const DATA = join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "opencode");
const DATABASE = resolve(DATA, process.env.OPENCODE_DB || "opencode.db");

// What the hook prints, or nothing when it fails or takes too long.
function runHook(payload) {
  return new Promise((done) => {
    const input = JSON.stringify(payload);
    const child = spawn("/bin/sh", ["-c", COMMAND], { stdio: ["pipe", "pipe", "ignore"] });
    let printed = "";
    const finish = (text) => {
      clearTimeout(timer);
      child.kill("SIGKILL");
      child.stdout.destroy();
      done(text);
    };
    const timer = setTimeout(() => finish(""), TIMEOUT_MS);
    child.on("error", () => finish(""));
    child.on("close", () => finish(printed));
    child.stdout.setEncoding("utf8").on("data", (chunk) => {
      printed += chunk;
      if (printed.length > LONGEST_ANSWER) finish("");
    });
    child.stdin.on("error", () => {}).end(input);
  });
}

// An error that leaves a handler would block the agent's call.
const failingOpen =
  (handler) =>
  async (...given) => {
    try {
      return await handler(...given);
    } catch {
      return undefined;
    }
  };

const textOf = (parts) =>
  parts
    .filter((part) => part.type === "text" && !part.synthetic)
    .map((part) => part.text)
    .join("\n");

// OpenCode takes every export for a plugin, so this is the only one.
export const ExperienceEngine = async ({ client, directory }) => {
  const sessions = new Map();

  function sessionOf(id) {
    const session = sessions.get(id) ?? { late: [], failed: new Set() };
    sessions.delete(id);
    sessions.set(id, session);
    if (sessions.size > MOST_SESSIONS) sessions.delete(sessions.keys().next().value);
    return session;
  }

  // A subagent is reported under the session that the person started.
  const topOf = failingOpen(async (id) => {
    for (let depth = 0; depth < DEEPEST_SUBAGENT; depth++) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID;
      if (!parent) break;
      id = parent;
    }
    return id;
  });

  const notify = failingOpen((message) => client.tui.showToast({ body: { message, variant: "info" } }));

  const ask = failingOpen(async (event, id, fields) => {
    const top = (await (sessionOf(id).top ??= topOf(id))) ?? id;
    const printed = await runHook({
      hook_event_name: event,
      session_id: top,
      agent_id: top === id ? "" : id,
      cwd: directory,
      transcript_path: DATABASE,
      ...fields,
    });
    const answer = JSON.parse(printed || "{}");
    if (typeof answer.systemMessage === "string") notify(answer.systemMessage);
    return answer;
  });

  async function contextFor(event, id, fields) {
    const context = (await ask(event, id, fields))?.hookSpecificOutput?.additionalContext;
    return typeof context === "string" ? context : "";
  }

  const callOf = (call, args) => ({ tool_name: call.tool, tool_use_id: call.callID, tool_input: args });
  const wrapped = (context) => `<hook_context>\n${context}\n</hook_context>`;

  const refusalOf = failingOpen(async (call, { args }) => {
    const answer = (await ask("PreToolUse", call.sessionID, callOf(call, args)))?.hookSpecificOutput;
    return answer?.permissionDecision === "deny" && answer.permissionDecisionReason;
  });

  // OpenCode has no hook for the end of a turn, so an idle session is sent back with a new, hidden message.
  const endTurn = failingOpen(async (id) => {
    const session = sessionOf(id);
    const { turn } = session;
    if (!turn || turn.ending) return;
    turn.ending = true;
    const { parentID, permission } = (await client.session.get({ path: { id } })).data;
    const { info, parts } = (await client.session.messages({ path: { id }, query: { limit: 1 } })).data.at(-1);
    const wasInterrupted = info.role !== "assistant" || info.error || info.finish === "tool-calls";
    if (parentID || wasInterrupted) return;
    const fields = { last_assistant_message: textOf(parts), stop_hook_active: turn.sentBack, permission };
    const answer = await ask("Stop", id, fields);
    if (answer?.decision !== "block" || turn.sentBack || session.turn !== turn) return;
    session.turn = { ...turn, sentBack: true, ending: false };
    const body = { ...turn.settings, parts: [{ type: "text", text: answer.reason, synthetic: true }] };
    await client.session.promptAsync({ path: { id }, body });
  });

  return {
    "chat.message": failingOpen(async ({ sessionID }, { message, parts }) => {
      const session = sessionOf(sessionID);
      await (session.briefing ??= contextFor("SessionStart", sessionID, { source: "startup" }));
      if (parts.every((part) => part.synthetic)) return; // nobody typed it, so the turn goes on
      const { agent, model, variant } = message;
      session.turn = { sentBack: false, ending: false, settings: { agent, model, variant: variant ?? model?.variant } };
      const offer = await contextFor("UserPromptSubmit", sessionID, { prompt: textOf(parts) });
      if (offer) {
        // Parts are ordered by id. A synthetic one reaches the model and is hidden from the person.
        const id = `${parts.at(-1).id}x`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text: wrapped(offer) });
      }
    }),

    // The system prompt is built anew for each request.
    "experimental.chat.system.transform": failingOpen(async ({ sessionID }, { system }) => {
      const session = sessions.get(sessionID);
      if (!session) return;
      const late = session.late.splice(0);
      system.push(...(await Promise.all([session.briefing, ...late])).filter(Boolean));
    }),

    "tool.execute.before": async (call, output) => {
      const reason = await refusalOf(call, output);
      if (reason && typeof reason === "string") throw new Error(reason);
    },

    "tool.execute.after": failingOpen(async (call, result) => {
      const isMcp = typeof result.output !== "string";
      const output = isMcp ? textOf(result.content) : result.output;
      const tool_response = { status: "completed", output, metadata: { exit: result.metadata?.exit } };
      const advice = await contextFor("PostToolUse", call.sessionID, { ...callOf(call, call.args), tool_response });
      if (!advice) return;
      if (isMcp) result.content.push({ type: "text", text: wrapped(advice) });
      else result.output += `\n\n${wrapped(advice)}`;
    }),

    event: failingOpen(({ event: { type, properties } }) => {
      if (type === "session.idle" && !EXITS_WHEN_IDLE) endTurn(properties.sessionID);
      if (type === "session.compacted") {
        const { sessionID } = properties;
        sessionOf(sessionID).briefing = contextFor("SessionStart", sessionID, { source: "compact" });
      }
      const part = type === "message.part.updated" && properties.part;
      if (part?.type === "tool" && part.state.status === "error") {
        // A tool's error skips the handler above and cannot be added to, so advice goes with the next request.
        const session = sessionOf(part.sessionID);
        if (session.failed.has(part.callID)) return;
        session.failed.add(part.callID);
        const fields = { ...callOf(part, part.state.input), tool_response: part.state };
        session.late.push(contextFor("PostToolUse", part.sessionID, fields));
      }
    }),
  };
};
