import { ref } from "vue";

// The data is undefined while it loads, and null if there is none.
export function useAPI(path) {
  const data = ref();
  fetch(`/api/${path}.json`)
    .then((response) => response.json())
    .catch(() => null)
    .then((value) => (data.value = value));
  return data;
}
