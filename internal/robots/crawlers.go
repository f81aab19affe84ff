package robots

import "strings"

// TrainingOptOut is the token by which a site opts out of every vendor's
// training at once. No crawler sends it, and "*" groups do not apply to it.
const TrainingOptOut = "__usage_ai-training"

// Purpose is what an AI crawler fetches pages for, named as in the disallow option.
type Purpose string

// The purposes.
const (
	Training Purpose = "ai_training"
	Search   Purpose = "ai_search"
	User     Purpose = "ai_user"
)

// Crawler is a product token used by an AI vendor.
type Crawler struct {
	Token    string
	Operator string
	Purpose  Purpose
	// Control marks a token that only robots.txt knows: no request carries it.
	Control bool
	// WebSearch marks a crawler that also feeds an ordinary search engine.
	WebSearch bool
}

// AICrawler returns the AI crawler that has the token, in any case.
func AICrawler(token string) (Crawler, bool) {
	for _, crawler := range AICrawlers {
		if strings.EqualFold(crawler.Token, token) {
			return crawler, true
		}
	}
	return Crawler{}, false
}

// AICrawlers lists the known tokens, the most used first within each purpose. Do not modify it.
var AICrawlers = []Crawler{
	{Token: TrainingOptOut, Operator: "any vendor", Purpose: Training, Control: true},
	{Token: "GPTBot", Operator: "OpenAI", Purpose: Training},
	{Token: "ClaudeBot", Operator: "Anthropic", Purpose: Training},
	{Token: "Google-Extended", Operator: "Google", Purpose: Training, Control: true},
	{Token: "Applebot-Extended", Operator: "Apple", Purpose: Training, Control: true},
	{Token: "meta-externalagent", Operator: "Meta", Purpose: Training},
	{Token: "Amazonbot", Operator: "Amazon", Purpose: Training},
	{Token: "MistralAI-Training", Operator: "Mistral AI", Purpose: Training},
	{Token: "CCBot", Operator: "Common Crawl", Purpose: Training},
	{Token: "Bytespider", Operator: "ByteDance", Purpose: Training},
	{Token: "TikTokSpider", Operator: "ByteDance", Purpose: Training},
	{Token: "AI2Bot", Operator: "Ai2", Purpose: Training},
	{Token: "Ai2Bot-Dolma", Operator: "Ai2", Purpose: Training},
	{Token: "cohere-training-data-crawler", Operator: "Cohere", Purpose: Training},
	{Token: "DeepSeekBot", Operator: "DeepSeek", Purpose: Training},
	{Token: "PanguBot", Operator: "Huawei", Purpose: Training},
	{Token: "Diffbot", Operator: "Diffbot", Purpose: Training},
	{Token: "Webzio-Extended", Operator: "Webz.io", Purpose: Training},
	{Token: "Timpibot", Operator: "Timpi", Purpose: Training},
	{Token: "ICC-Crawler", Operator: "NICT", Purpose: Training},
	{Token: "SBIntuitionsBot", Operator: "SB Intuitions", Purpose: Training},
	{Token: "FacebookBot", Operator: "Meta", Purpose: Training},
	{Token: "omgili", Operator: "Webz.io", Purpose: Training},
	{Token: "omgilibot", Operator: "Webz.io", Purpose: Training},
	{Token: "anthropic-ai", Operator: "Anthropic", Purpose: Training},
	{Token: "OAI-SearchBot", Operator: "OpenAI", Purpose: Search},
	{Token: "Claude-SearchBot", Operator: "Anthropic", Purpose: Search},
	{Token: "PerplexityBot", Operator: "Perplexity", Purpose: Search},
	{Token: "Applebot", Operator: "Apple", Purpose: Search, WebSearch: true},
	{Token: "meta-webindexer", Operator: "Meta", Purpose: Search},
	{Token: "Amzn-SearchBot", Operator: "Amazon", Purpose: Search},
	{Token: "MistralAI-Index", Operator: "Mistral AI", Purpose: Search},
	{Token: "DuckAssistBot", Operator: "DuckDuckGo", Purpose: Search},
	{Token: "YouBot", Operator: "You.com", Purpose: Search},
	{Token: "Bravebot", Operator: "Brave", Purpose: Search},
	{Token: "ExaSearchBot", Operator: "Exa", Purpose: Search},
	{Token: "TavilyBot", Operator: "Tavily", Purpose: Search},
	{Token: "ShapBot", Operator: "Parallel", Purpose: Search},
	{Token: "PetalBot", Operator: "Huawei", Purpose: Search, WebSearch: true},
	{Token: "YandexAdditionalBot", Operator: "Yandex", Purpose: Search},
	{Token: "Google-CloudVertexBot", Operator: "Google", Purpose: Search},
	{Token: "ChatGPT-User", Operator: "OpenAI", Purpose: User},
	{Token: "Claude-User", Operator: "Anthropic", Purpose: User},
	{Token: "Perplexity-User", Operator: "Perplexity", Purpose: User},
	{Token: "MistralAI-User", Operator: "Mistral AI", Purpose: User},
	{Token: "meta-externalfetcher", Operator: "Meta", Purpose: User},
	{Token: "Amzn-User", Operator: "Amazon", Purpose: User},
	{Token: "Google-Agent", Operator: "Google", Purpose: User},
	{Token: "Gemini-Deep-Research", Operator: "Google", Purpose: User},
	{Token: "Google-NotebookLM", Operator: "Google", Purpose: User},
	{Token: "Kimi-User", Operator: "Moonshot AI", Purpose: User},
	{Token: "Manus-User", Operator: "Butterfly Effect", Purpose: User},
	{Token: "Shap-User", Operator: "Parallel", Purpose: User},
	{Token: "kagi-fetcher", Operator: "Kagi", Purpose: User},
	{Token: "cohere-ai", Operator: "Cohere", Purpose: User},
	{Token: "Claude-Web", Operator: "Anthropic", Purpose: User},
}
