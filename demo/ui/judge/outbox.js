// Answers that the server has not acknowledged yet. All of a participant's tabs share them.

import { storedInBrowser } from "../common/storage.js";

function includesTrial(answers, token) {
  return answers.some((answer) => answer.token === token);
}

export class Outbox {
  constructor(storageName) {
    this.storageName = storageName;
    this.ownAnswers = []; // This tab's, for a frame that may not store anything.
  }

  // Read afresh each time, since another tab may have added to them.
  storedAnswers() {
    const answerOrList = storedInBrowser(this.storageName).get() ?? [];
    return [answerOrList].flat();
  }

  all() {
    const stored = this.storedAnswers();
    const unstored = this.ownAnswers.filter(({ token }) => !includesTrial(stored, token));
    return [...stored, ...unstored];
  }

  first() {
    return this.all()[0];
  }

  // As on the server, the first answer to a trial stands.
  add(answer) {
    if (includesTrial(this.all(), answer.token)) return;
    this.ownAnswers.push(answer);
    storedInBrowser(this.storageName).set(this.all());
  }

  remove(answer) {
    const isOther = ({ token }) => token !== answer.token;
    this.ownAnswers = this.ownAnswers.filter(isOther);
    const others = this.storedAnswers().filter(isOther);
    storedInBrowser(this.storageName).set(others.length > 0 ? others : null);
  }
}
