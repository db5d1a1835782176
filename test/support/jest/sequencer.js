import Sequencer from "@jest/test-sequencer";

const isLong = ({ path }) => /[\\/]test[\\/](app|repair)[\\/]/.test(path);

/** With no earlier run to go by, Jest starts the largest files first, and would end on a small one that takes long. */
export default class extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => isLong(b) - isLong(a));
  }
}
