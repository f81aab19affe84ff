<script setup>
import { useAPI } from "./api.js";

const plants = useAPI("plants");
</script>

<template>
  <p v-if="!plants">Loading…</p>
  <template v-else>
    <h1>Plants for northern gardens</h1>
    <p>We raise every plant outdoors, without peat, so that it is hardy on the day that it reaches you.</p>
    <p class="winter">We are closed until the thaw.</p>
    <ul>
      <li v-for="{ id, name } in plants" :key="id">
        <RouterLink :to="`/plants/${id}`">{{ name }}</RouterLink>
      </li>
    </ul>
  </template>
</template>
