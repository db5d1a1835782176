export const sum = <T>(items: T[], count: (item: T) => number): number =>
  items.reduce((total, item) => total + count(item), 0);

export const share = (part: number, whole: number): string =>
  whole ? `${Math.round((100 * part) / whole)}% (${part}/${whole})` : "-";
