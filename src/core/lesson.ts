import { z } from "zod";

/** Where one learner stands on one finding. */
export const Lesson = z.object({ findingId: z.string(), learner: z.string() });
export type Lesson = z.infer<typeof Lesson>;
