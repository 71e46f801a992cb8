// Light, dark, or whichever the system has.

const KEY = "kgmem-theme";
const THEMES = ["system", "light", "dark"];

export function startTheme() {
  const button = document.getElementById("theme");
  const use = (theme) => {
    document.documentElement.dataset.theme = theme;
    button.textContent = `Theme: ${theme}`;
    localStorage.setItem(KEY, theme);
  };
  use(localStorage.getItem(KEY) ?? THEMES[0]);
  button.addEventListener("click", () =>
    use(THEMES[(THEMES.indexOf(document.documentElement.dataset.theme) + 1) % THEMES.length]),
  );
}
