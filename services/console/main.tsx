import { render } from "preact";
import { App } from "./app.js";
import { keepPlaces } from "./place.js";
import "./styles/index.css";

keepPlaces();
render(<App />, document.getElementById("app") as HTMLElement);
