// Two ways to keep an older reply from replacing a newer one.

// Wraps an async function so that only its latest call settles. Earlier ones stay pending for good.
export function latestOnly(work) {
  let latestCall = 0;
  return (...values) =>
    new Promise((resolve, reject) => {
      latestCall += 1;
      const call = latestCall;
      work(...values).then(
        (reply) => call === latestCall && resolve(reply),
        (error) => call === latestCall && reject(error),
      );
    });
}

// Returns a function that runs the async tasks given to it one after another.
// A task must catch its own errors.
export function taskQueue() {
  let lastTask = Promise.resolve();
  return (task) => {
    lastTask = lastTask.then(task);
    return lastTask;
  };
}
