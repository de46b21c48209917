// The exchange with Python. Gestures wait here, where a newer one can replace a stale one, so a
// slow solve builds no backlog.

const DELAY = 1000; // milliseconds, after which the fits on show count as out of date
const PATIENCE = 3000; // milliseconds, before the user is told that the kernel has not answered
const BRISK = 150; // milliseconds, within which a reply shows that the solves are quick

class Channel {
  #waiting = [];
  #sent = []; // the requests under way, oldest first
  #room = 1; // how many may be under way
  #timers = [];

  constructor(model, { onReply, onDelay, onSilence }) {
    Object.assign(this, { model, onReply, onDelay, onSilence });
    model.on("comm_live_update", this.#giveUp); // JupyterLab's word that the kernel has gone
    model.on("msg:custom", this.#receive);
  }

  // The gestures that no picture shows yet, oldest first.
  get unanswered() {
    return [...this.#sent.flatMap((request) => request.gestures), ...this.#waiting];
  }

  // Whether the latest reply came quickly.
  get isBrisk() {
    return this.#room > 1;
  }

  open() {
    this.#flush();
  }

  send(gesture) {
    if (supersedes(gesture, this.#waiting.at(-1))) this.#waiting.pop();
    this.#waiting.push(gesture);
    // A reply can be lost with the connection, so after a silence a fresh gesture tries again.
    const isRetry = !isContinuous(gesture) && ageOf(this.#sent.at(-1)) > PATIENCE;
    if (this.#sent.length < this.#room || isRetry) this.#flush();
  }

  close() {
    this.#timers.forEach(clearTimeout);
    this.model.off("comm_live_update", this.#giveUp);
    this.model.off("msg:custom", this.#receive);
  }

  #flush() {
    // The ticket is random, since one explorer may be on show in several places.
    const request = { ticket: Math.random().toString(36), gestures: this.#waiting.splice(0) };
    this.#sent.push({ ...request, time: performance.now() });
    this.#watch();
    try {
      this.model.send(request);
    } catch {
      this.#giveUp(); // A saved widget, or one whose kernel has gone, has nowhere to send to.
    }
  }

  #watch() {
    this.#timers.splice(0).forEach(clearTimeout);
    if (!this.#sent.length) return;
    this.#timers.push(setTimeout(this.onDelay, DELAY), setTimeout(this.onSilence, PATIENCE));
  }

  #giveUp = () => {
    this.onDelay();
    this.onSilence();
  };

  #receive = (reply) => {
    const position = this.#sent.findIndex((request) => request.ticket === reply.answers);
    if (position >= 0) {
      // A second request keeps Python at work while a reply travels. With slow solves it would
      // only double the lag.
      this.#room = ageOf(this.#sent[position]) < BRISK ? 2 : 1;
      this.#sent.splice(0, position + 1);
      this.#watch();
      if (this.#waiting.length && this.#sent.length < this.#room) this.#flush();
    }
    this.onReply(reply);
  };
}

function ageOf(request) {
  return request ? performance.now() - request.time : 0;
}

// Only the latest position of a point or a slider matters. Every other gesture must arrive.
function supersedes(gesture, earlier) {
  const sameThing = earlier?.key === gesture.key && earlier?.name === gesture.name;
  return isContinuous(gesture) && earlier?.kind === gesture.kind && sameThing;
}

function isContinuous({ kind }) {
  return kind === "move" || kind === "slide";
}
