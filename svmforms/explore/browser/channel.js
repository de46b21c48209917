// The exchange with Python. One request is under way at a time, so a slow solve builds no backlog.

const PATIENCE = 3000; // milliseconds, before the user is told that the kernel has not answered

class Channel {
  #ticket; // It is random, since one explorer may be on show in several places.
  #isOverdue = false;
  #waiting = [];
  #sent = null;
  #timer;

  constructor(model, { onReply, onSilence }) {
    Object.assign(this, { model, onReply, onSilence });
    model.on("msg:custom", this.#receive);
  }

  // The gestures that no picture shows yet, oldest first.
  get unanswered() {
    return [...(this.#sent ?? []), ...this.#waiting];
  }

  open() {
    this.#flush();
  }

  send(gesture) {
    if (supersedes(gesture, this.#waiting.at(-1))) this.#waiting.pop();
    this.#waiting.push(gesture);
    // A reply can be lost with the connection, so after a silence a fresh gesture tries again.
    if (!this.#sent || (this.#isOverdue && !isContinuous(gesture))) this.#flush();
  }

  close() {
    clearTimeout(this.#timer);
    this.model.off("msg:custom", this.#receive);
  }

  #flush() {
    this.#sent = this.#waiting.splice(0);
    this.#ticket = Math.random().toString(36);
    this.#isOverdue = false;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#isOverdue = true;
      this.onSilence();
    }, PATIENCE);
    try {
      this.model.send({ ticket: this.#ticket, gestures: this.#sent });
    } catch {
      this.onSilence(); // A saved widget, or one whose kernel has gone, has nowhere to send to.
    }
  }

  #receive = (reply) => {
    if (reply.answers === this.#ticket) {
      clearTimeout(this.#timer);
      this.#sent = null;
      // Ask before drawing, so that Python solves the next while the browser draws this one.
      if (this.#waiting.length) this.#flush();
    }
    this.onReply(reply);
  };
}

// Only the latest position of a point or a slider matters. Every other gesture must arrive.
function supersedes(gesture, earlier) {
  const sameThing = earlier?.key === gesture.key && earlier?.name === gesture.name;
  return isContinuous(gesture) && earlier?.kind === gesture.kind && sameThing;
}

function isContinuous({ kind }) {
  return kind === "move" || kind === "slide";
}
