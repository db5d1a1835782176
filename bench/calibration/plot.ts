import type { Point } from "./measure.js";

interface Curve {
  name: string;
  points: Point[];
  marks: (Point & { label: string })[];
  /** Skipping by added lines alone. */
  baseline: Point[];
}

const side = 320;
const margin = { left: 70, top: 45, bottom: 90 };
const colours = { risk: "#0969da", baseline: "#8c959f", target: "#dafbe1", grid: "#e6e9ec" };

const x = (skip: number) => Math.round(skip * side);
const y = (miss: number) => Math.round((1 - miss) * side);

const text = (left: number, top: number, words: string, style = "") =>
  `<text x="${left}" y="${top}" ${style}>${words}</text>`;

const line = (points: Point[], style: string) =>
  `<polyline fill="none" ${style} points="${[...new Set(points.map((p) => `${x(p.skip)},${y(p.miss)}`))].join(" ")}"/>`;

const riskStyle = `stroke="${colours.risk}" stroke-width="2"`;
const baselineStyle = `stroke="${colours.baseline}" stroke-width="1.5" stroke-dasharray="4 3"`;
const centred = 'text-anchor="middle"';

function panel({ name, points, marks, baseline }: Curve, index: number): string[] {
  const ticks = [0, 20, 40, 60, 80, 100].flatMap((tick) => [
    `<path d="M${x(tick / 100)} 0V${side}M0 ${y(tick / 100)}H${side}" stroke="${colours.grid}"/>`,
    text(x(tick / 100), side + 18, `${tick}%`, centred),
    text(-8, y(tick / 100) + 4, `${tick}%`, 'text-anchor="end"'),
  ]);
  return [
    `<g transform="translate(${margin.left + index * (side + margin.left + 20)} ${margin.top})">`,
    `<path d="M${x(0.3)} ${y(0.15)}H${side}V${side}H${x(0.3)}Z" fill="${colours.target}"/>`,
    ...ticks,
    text(side - 6, side - 8, "target", 'text-anchor="end" fill="#1a7f37"'),
    text(side / 2, -18, name, `${centred} font-size="15" font-weight="bold"`),
    text(side / 2, side + 40, "commits skipped", centred),
    text(-side / 2, -48, "bug-introducing commits missed", `${centred} transform="rotate(-90)"`),
    line(baseline, baselineStyle),
    line(points, riskStyle),
    ...marks.flatMap(({ label, skip, miss }) => [
      `<circle cx="${x(skip)}" cy="${y(miss)}" r="4" fill="${colours.risk}"/>`,
      text(x(skip) - 6, y(miss) - 9, label, `text-anchor="end" fill="${colours.risk}"`),
    ]),
    "</g>",
  ];
}

/** One panel for each project: skips against misses as the threshold rises. */
export function plot(curves: Curve[]): string {
  const width = curves.length * (side + margin.left + 20) + 10;
  const height = margin.top + side + margin.bottom;
  const key = (left: number, style: string, words: string) =>
    `<path d="M${left} ${height - 22}h28" ${style}/>${text(left + 36, height - 18, words)}`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="sans-serif" font-size="12" fill="#1f2328">`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    ...curves.flatMap(panel),
    key(margin.left, riskStyle, "Converge, sensitivity 0 to 0.5"),
    key(margin.left + 240, baselineStyle, "added lines alone"),
    "</svg>\n",
  ].join("\n");
}
