#!/usr/bin/env node
// Starts the guard that npm has installed for this platform. guard install copies that program to a lasting place,
// and wires in the copy, so no hook goes through Node.
"use strict";

const { spawnSync } = require("child_process");
const { name } = require("./package.json");

function fail(message) {
  console.error(`guard: ${message}`);
  process.exit(125);
}

const platformPackage = `${name}-${process.platform}-${process.arch}`;
let program;
try {
  program = require.resolve(`${platformPackage}/guard`);
} catch {
  fail(`${platformPackage} is not installed\n` +
    "guard runs on Linux and macOS, on x64 and arm64; if this is one of those, do not omit optional dependencies");
}

// Ctrl-C reaches guard too, which decides what it means.
process.on("SIGINT", () => {});
const ended = spawnSync(program, process.argv.slice(2), { stdio: "inherit" });
if (ended.error) {
  fail(`cannot run ${program}: ${ended.error.message}`);
}
process.exit(ended.status ?? 128 + require("os").constants.signals[ended.signal]);
