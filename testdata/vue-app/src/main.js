import { createApp, defineCustomElement, h } from "vue";
import { createRouter, createWebHistory } from "vue-router";
import App from "./App.vue";
import Home from "./Home.vue";
import Missing from "./Missing.vue";
import Plant from "./Plant.vue";
import "./style.css";

customElements.define(
  "care-note",
  defineCustomElement({ render: () => [h("h2", "Care"), h("p", h("slot", "No advice yet."))] }),
);

const router = createRouter({
  history: createWebHistory(),
  routes: [
    { path: "/", component: Home },
    { path: "/plants/:id", component: Plant, props: true },
    { path: "/delivery", component: () => import("./Delivery.vue") },
    { path: "/catalogue", redirect: "/" },
    { path: "/:rest(.*)*", component: Missing },
  ],
});

createApp(App).use(router).mount("#app");
