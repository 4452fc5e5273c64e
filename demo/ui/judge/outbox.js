// Choices that the server has not acknowledged yet. All of a participant's tabs share them.

import { stored } from "../common/local-value.js";

export function outbox(name) {
  let own = []; // This tab's, for a frame that may not store anything.
  // Read afresh each time, since another tab may have added to it.
  const shared = () => [stored(name).get() ?? []].flat();
  const besides = (answers, { token }) => answers.filter((each) => each.token !== token);
  const all = () => [...shared(), ...shared().reduce(besides, own)];
  return {
    first: () => all()[0],
    // As on the server, the first choice for a trial stands.
    add(answer) {
      if (all().some(({ token }) => token === answer.token)) return;
      own.push(answer);
      stored(name).set(all());
    },
    remove(answer) {
      own = besides(own, answer);
      const left = besides(shared(), answer);
      stored(name).set(left.length ? left : null);
    },
  };
}
