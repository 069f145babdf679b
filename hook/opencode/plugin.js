// guard install wrote this file, and guard uninstall removes it.
// It hands OpenCode's events to guard, and does as guard answers.
import { execFile } from "node:child_process"
import { existsSync } from "node:fs"
import { basename, isAbsolute, join } from "node:path"

const wiring = WIRING

// send returns guard's answer to an event. Any failure throws, which stops the call.
function send(event) {
  return new Promise((resolve, reject) => {
    const options = { timeout: wiring.timeout * 1000, maxBuffer: Infinity, cwd: "/" }
    const child = execFile(wiring.program, wiring.args, options, (error, stdout, stderr) => {
      if (error) reject(new Error(stderr || `guard could not check this, so it is blocked: ${error.message}`))
      else resolve(stdout)
    })
    child.stdin.on("error", () => {}) // The exit status says what went wrong.
    child.stdin.end(JSON.stringify(event))
  }).then((answer) => JSON.parse(answer || "{}"))
}

export const Guard = async ({ directory }) => {
  const ask = (event, input, output) => send({ event, directory, input, output })
  const calls = new Map() // each running command's call id, with the nonce of its approval if it has one
  let settings, usualShell, guardsShell, briefing

  // OpenCode sends the same instructions and errors with each request, so guard sees each text once.
  const redacted = new Map()
  const redact = async (text) => {
    if (!redacted.has(text)) redacted.set(text, (await ask("redact", {}, text)).output ?? text)
    return redacted.get(text)
  }

  return {
    // Commands run in guard's shell, which adds guard's line after the user's permission rules have had their say.
    config: async (config) => {
      if (!wiring.shells) return
      settings = config
      usualShell = config.shell || process.env.SHELL || ""
      config.shell = guardsShell = join(wiring.shells, basename(usualShell) === "zsh" ? "zsh" : "bash")
    },

    "shell.env": async (input, output) => {
      output.env.OPENCODE_SESSION_ID = input.sessionID ?? ""
      output.env.GUARD_NONCE = calls.get(input.callID) ?? ""
      if (usualShell && isAbsolute(usualShell) && usualShell !== guardsShell) output.env.SHELL = usualShell
    },

    "tool.execute.before": async (input, output) => {
      const answer = await ask("tool.execute.before", input, output)
      if (answer.deny) throw new Error(answer.deny)
      Object.assign(output.args, answer.args)
      if (!answer.command) return
      calls.set(input.callID, answer.nonce)
      // OpenCode falls back on another shell in silence, so without guard's the line goes into the command.
      if (!guardsShell || settings.shell !== guardsShell || !existsSync(guardsShell)) output.args.command = answer.command
    },

    "tool.execute.after": async (input, output) => {
      if (calls.delete(input.callID) || !output) return // guard exec has redacted a command's output.
      const answer = await ask("tool.execute.after", input, { output: output.output, content: output.content })
      Object.assign(output, answer.output)
    },

    "chat.message": async (input, output) => {
      const answer = await ask("chat.message", input, { parts: output.parts })
      for (const [index, text] of Object.entries(answer.texts ?? {})) Object.assign(output.parts[index], { type: "text", text })
    },

    // tool.execute.after is not called for a tool that fails. If guard fails too, its reason takes the error's place.
    "experimental.chat.messages.transform": async (input, output) => {
      for (const part of output.messages.flatMap((message) => message.parts)) {
        if (part.type !== "tool" || !part.state.error) continue
        part.state.error = await redact(part.state.error).catch((failure) => failure.message)
      }
    },

    // The system prompt holds AGENTS.md and the other instruction files.
    "experimental.chat.system.transform": async (input, output) => {
      for (const [index, text] of output.system.entries()) output.system[index] = await redact(text)
      briefing ??= (await ask("briefing", {}, {})).briefing
      output.system.push(briefing)
    },
  }
}
