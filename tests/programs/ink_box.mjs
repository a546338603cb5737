// An input box. It appends each message, and a NUL, to the file `$MESSAGES`. With `$STALL`, its
// event loop is blocked for that many milliseconds at a time, with 50 in between.
import { appendFileSync } from "node:fs";
import { Box, Text, render } from "ink";
import TextInput from "ink-text-input";
import { createElement, useState } from "react";

function App() {
  const [value, onChange] = useState("");
  const onSubmit = (message) => {
    appendFileSync(process.env.MESSAGES, `${message}\0`);
    onChange("");
  };
  const input = createElement(TextInput, { value, onChange, onSubmit });
  return createElement(Box, { borderStyle: "round" }, createElement(Text, null, "box> "), input);
}

function stall() {
  const end = Date.now() + Number(process.env.STALL);
  while (Date.now() < end);
  setTimeout(stall, 50);
}

render(createElement(App));
if (process.env.STALL) setTimeout(stall, 50);
