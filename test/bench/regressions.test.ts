import { readMessage } from "../../bench/regressions/blames.js";
import { mine, partOf, sample } from "../../bench/regressions/history.js";
import { makeRepo } from "../support/repo.js";

test.each([
  ["Fix a leak\n\nFixes: #12\nFixes: abc1234", ["abc1234"]],
  ["Fix a leak\r\n\r\nA regression\r\nfrom ABC1234.", ["abc1234"]],
  ["Restore paste\n\nRegressed in 4.1 in abc1234 (Port it, 2024-01-01).", ["abc1234"]],
  ["Restore paste\n\nCommit abc1234 (Use f() here,\n2024-01-01) broke it.", ["abc1234"]],
  ["Restore paste\n\nIt was caused by abc1234 and def5678.", ["abc1234", "def5678"]],
  ["Fix a crash (#9)\n\nIntroduced in https://github.com/acme/widgets/pull/7", ["#7"]],
  ["Fix the bug introduced in #7 (#9)", ["#7"]],
  ["Fix a regression (#9)\n\nFixes #7", []],
  ["Use the cache\n\nIt uses the feature introduced in #7.", []],
  ["Remove dead code\n\nIntroduced in abc1234.", []],
  ["Fix a crash\n\nA regression from acme/other#7, caused by https://github.com/acme/other/pull/8", []],
  ["Add a regression test for abc1234\n\nIt was fixed by def5678.", []],
])("%j blames %j", (message, blamed) => {
  expect(readMessage(message, ["widgets"]).blamed).toEqual(blamed);
});

test("a blamed commit is a regression, a reverted one is neither kind, and the parts share no commit", async () => {
  const repo = makeRepo();
  const bySha = repo.commit({ "a.txt": "a\n" });
  const byNumber = repo.commit({ "b.txt": "b\n" }, "Add b (#7)");
  const reverted = repo.commit({ "c.txt": "c\n" });
  const revert = repo.commit({ "c.txt": null }, `Revert c\n\nThis reverts commit ${reverted}.`);
  const fix = repo.commit({ "a.txt": "1\n2\n3\n" }, `Repair both (#8)\n\nBroken by #7.\n\nFixes: ${bySha.slice(0, 9)}`);

  const { regressions, ordinary } = await mine(repo.dir, "2000-01-01");
  expect(regressions.map(({ sha, fixes }) => [sha, fixes])).toEqual([
    [bySha, [fix]],
    [byNumber, [fix]],
  ]);
  expect(ordinary.map(({ sha }) => sha)).toEqual([revert, fix]);
  const options = { sample: 9, maxLines: 2 };
  expect(await sample([ordinary], { ...options, part: "all" })).toMatchObject({
    commits: [{ sha: revert }],
    tooLarge: 1,
  });
  for (const part of ["tune", "report"]) {
    const { commits } = await sample([regressions], { ...options, part });
    expect(commits).toHaveLength(regressions.filter(({ sha }) => partOf(sha) === part).length);
  }
});
