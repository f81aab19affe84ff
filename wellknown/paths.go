package wellknown

const (
	apiCatalogPath = "/.well-known/api-catalog"
	apiCatalogLink = "<" + apiCatalogPath + `>; rel="api-catalog"`
)
