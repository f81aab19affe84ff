export const teas = {
  sencha: { name: "Sencha", price: "7.50", notes: "Steamed green leaves with a grassy, marine taste." },
  assam: { name: "Assam", price: "5.20", notes: "A malty black tea that stands up to milk." },
};
