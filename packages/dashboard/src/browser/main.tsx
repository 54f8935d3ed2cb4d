import { render } from "preact";
import { App } from "./app.tsx";
import { keepScrollPositions } from "./scroll.ts";
import "./styles/index.css";

// An expired link is answered with this page, and has no use any more.
if (location.pathname.endsWith("/open")) history.replaceState(null, "", `./${location.hash}`);

keepScrollPositions();
render(<App />, document.getElementById("app")!);
