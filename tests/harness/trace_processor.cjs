// Runs the WebAssembly trace processor of Perfetto's UI, which expects to be a web worker.
// Usage: node trace_processor.cjs UI_FOLDER < requests > replies   (TraceProcessorRpcStream messages)
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");

const bundle = path.join(process.argv[2], "engine_bundle.js");

class XMLHttpRequest {
  open(_method, url) {
    this.response = fs.readFileSync(path.join(process.argv[2], path.basename(url)));
  }
  send() {}
}

const worker = vm.createContext({
  WorkerGlobalScope: class {},
  XMLHttpRequest,
  location: pathToFileURL(bundle),
  console: new console.Console(process.stderr),
  ...{ crypto, performance, setTimeout, TextDecoder, Uint8Array, URL },
});
vm.runInContext("self = globalThis", worker);
vm.runInContext(fs.readFileSync(bundle, "utf8"), worker, { filename: bundle });

const port = { postMessage: (reply) => process.stdout.write(reply) };
worker.onmessage({ data: port });
// The engine finishes starting in a promise.
setImmediate(() => port.onmessage({ data: fs.readFileSync(0) }));
