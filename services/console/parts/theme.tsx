import { useLayoutEffect, useState } from "preact/hooks";
import { Icon } from "./icon.js";

const CHOICE = "handoff-theme";

/** The system's theme holds until someone chooses the other. */
export function ThemeSwitch() {
  const [chosen, setChosen] = useState(() => localStorage.getItem(CHOICE));
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (chosen ?? system) === "dark" ? "light" : "dark";
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = chosen ?? "";
    if (chosen) localStorage.setItem(CHOICE, chosen);
    else localStorage.removeItem(CHOICE);
  }, [chosen]);
  return (
    <button
      type="button"
      class="quiet"
      aria-label={`Use the ${other} theme`}
      title={`Use the ${other} theme`}
      onClick={() => setChosen(other === system ? null : other)}
    >
      <Icon name={other} />
    </button>
  );
}
