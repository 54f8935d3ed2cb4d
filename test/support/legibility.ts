import type { Page } from "playwright-core";

const SMALLEST_TEXT_PIXELS = 10;
/** What WCAG asks of large text. Less than this is hard to make out at any size. */
const LEAST_CONTRAST = 3;

/** The page's visible text that is too small, too faint, or out of sight to the side, each with its fault. */
export function illegibleText(page: Page): Promise<string[]> {
  return page.evaluate(
    ([smallestPixels, leastContrast]) => {
      const luminance = (colour: string) => {
        const [red, green, blue] = colour.match(/[\d.]+/g).map((channel) => (Number(channel) / 255) ** 2.2);
        return 0.05 + 0.2126 * red + 0.7152 * green + 0.0722 * blue;
      };
      const backgroundOf = (element: Element | null): string => {
        const colour = element ? getComputedStyle(element).backgroundColor : "rgb(255, 255, 255)";
        return colour.startsWith("rgb(") ? colour : backgroundOf(element.parentElement);
      };
      const faults: string[] = [];
      const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const [text, element] = [texts.currentNode.textContent.trim(), texts.currentNode.parentElement];
        const range = new Range();
        range.selectNode(texts.currentNode);
        const { left, right, width } = range.getBoundingClientRect();
        if (text === "" || width === 0 || !element.checkVisibility()) continue;
        const style = getComputedStyle(element);
        const drawing = element.closest("svg");
        const pixels = Number.parseFloat(style.fontSize) * (drawing?.getScreenCTM().a ?? 1);
        const shades = [luminance(drawing ? style.fill : style.color), luminance(backgroundOf(element))];
        const frame = (drawing ?? document.documentElement).getBoundingClientRect();
        if (pixels < smallestPixels) faults.push(`small: ${text}`);
        if (Math.max(...shades) < leastContrast * Math.min(...shades)) faults.push(`faint: ${text}`);
        if (left < frame.left - 1 || right > frame.right + 1) faults.push(`cut off: ${text}`);
      }
      return faults;
    },
    [SMALLEST_TEXT_PIXELS, LEAST_CONTRAST],
  );
}
