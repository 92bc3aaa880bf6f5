// Stands in for Emotion, through which Reflex makes every element in case it has a style prop. None of ours has.
import { createElement } from "react";

// Not a re-export, which the bundler would spell out at every call.
export const jsx = createElement;
