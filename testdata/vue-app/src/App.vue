<template>
  <nav>
    <RouterLink to="/catalogue">Catalogue</RouterLink>
    <span class="more">More <RouterLink to="/delivery">Delivery</RouterLink></span>
  </nav>
  <main><RouterView :key="$route.path" /></main>
</template>
