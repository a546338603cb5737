"""An input box. It appends each message, and a NUL, to the file `$MESSAGES`."""

import os

from prompt_toolkit import PromptSession

session = PromptSession()
while True:
    message = session.prompt("box> ")
    with open(os.environ["MESSAGES"], "ab") as messages:
        messages.write(message.encode() + b"\0")
