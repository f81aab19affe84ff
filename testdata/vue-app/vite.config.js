import vue from "@vitejs/plugin-vue";

export default {
  publicDir: "../app-public",
  plugins: [vue({ template: { compilerOptions: { isCustomElement: (tag) => tag === "care-note" } } })],
};
