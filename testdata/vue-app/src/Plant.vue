<script setup>
import { watch } from "vue";
import { useAPI } from "./api.js";
import Missing from "./Missing.vue";

const { id } = defineProps(["id"]);
const plant = useAPI(`plants/${id}`);
watch(plant, (loaded) => loaded && (document.title = loaded.name));
</script>

<template>
  <p v-if="plant === undefined">Loading…</p>
  <Missing v-else-if="plant === null" />
  <article v-else>
    <h1>{{ plant.name }}</h1>
    <p>{{ plant.about }}</p>
    <p>Price: {{ plant.price }}</p>
    <care-note>{{ plant.care }}</care-note>
  </article>
</template>
