import { useLayoutEffect, useState } from "preact/hooks";
import { Icon } from "./icon.js";

const CHOICE = "handoff-theme";
const DARK = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (DARK.matches ? "dark" : "light");

/** The system's theme holds until someone chooses the other. */
export function ThemeSwitch() {
  const [chosen, setChosen] = useState(() => localStorage.getItem(CHOICE));
  const [system, setSystem] = useState(systemTheme);
  useLayoutEffect(() => {
    DARK.onchange = () => setSystem(systemTheme());
  }, []);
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
