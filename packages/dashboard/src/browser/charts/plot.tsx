import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";

export type ColourOf = (name: string) => string;

export interface Drawing {
  options: Omit<uPlot.Options, "width">;
  data: uPlot.AlignedData;
}

interface PlotProps {
  /** For those who cannot see it. */
  label: string;
  /** It is drawn anew when this changes, so a refresh with nothing new leaves the cursor alone. */
  revision: string;
  draw: (colourOf: ColourOf) => Drawing;
}

/** A chart that fills its width, and follows the colour scheme. */
export function Plot({ label, revision, draw }: PlotProps) {
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = frame.current!;
    const create = () => {
      const style = getComputedStyle(element);
      const { options, data } = draw((name) => style.getPropertyValue(`--${name}`));
      return new uPlot({ ...options, width: element.clientWidth }, data, element);
    };
    let plot = create();
    const recolour = () => {
      plot.destroy();
      plot = create();
    };
    const scheme = matchMedia("screen and (prefers-color-scheme: dark)");
    scheme.addEventListener("change", recolour);
    const sizes = new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: plot.height }));
    sizes.observe(element);
    return () => {
      scheme.removeEventListener("change", recolour);
      sizes.disconnect();
      plot.destroy();
    };
  }, [revision]);
  return <div ref={frame} class="plot" role="img" aria-label={label} />;
}
