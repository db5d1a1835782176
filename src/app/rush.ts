const window = 250;
/** 40 deliveries a second. */
const mostInWindow = 10;

/** Tells whether deliveries are pouring in. */
export interface Rush {
  note(): void;
  isOn(): boolean;
}

export function watchRush(): Rush {
  const latest = Array<number>(mostInWindow).fill(0);
  return {
    note() {
      latest.shift();
      latest.push(Date.now());
    },
    isOn: () => latest.every((time) => Date.now() - time < window),
  };
}
