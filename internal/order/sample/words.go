package sample

// The numbers of first and last names have no common factor, so counting through them gives every pair.
var (
	firstNames = []string{"Anna", "Ben", "Chloe", "David", "Emma", "Farid", "Greta", "Hugo", "Ines", "Jonas", "Kiran", "Lena", "Zoë"}
	lastNames  = []string{"Baker", "Costa", "Dubois", "Evans", "Fischer", "Jansen", "Khan", "Moreau", "Novak", "Okafor", "Weber"}
	colours    = []string{"Red", "Ivory", "Slate", "Amber", "Teal", "Black", "Rosé", "Olive", "Navy", "Copper"}
	materials  = []string{"Oak", "Linen", "Glass", "Enamel", "Wool", "Brass", "Stoneware", "Paper"}
	things     = []string{
		"Lantern", "Teapot", "Cushion", "Picture Frame", "Wall Clock", "Basket", "Notebook", "Candle Holder", "Tray", "Vase", "Doormat",
	}
	streets    = []string{"Mill Lane", "Station Road", "Harbour Street", "Kirchstraße", "Rue du Marché", "Orchard Way", "Canal Side"}
	businesses = []string{"Corner Shop", "Gift Store", "Garden Centre", "Museum Shop", "Café", "Hotel"}
	channels   = []string{"web", "app", "phone", "marketplace"}
	notes      = []string{"Leave with a neighbour.", "Gift wrap, please 🎁", "Ring twice.\nSide door.", `Mark the box "fragile".`}
	methods    = []string{"card", "card", "wallet", "transfer"}
	carriers   = []string{"DHL", "UPS", "DPD"}
	reasons    = []string{"Broken on arrival", "Wrong colour", "Came too late"}
	places     = []place{
		{"Leeds", "GB", "GBP", 200, true}, {"Bristol", "GB", "GBP", 200, true}, {"Glasgow", "GB", "GBP", 200, true},
		{"München", "DE", "EUR", 190, true}, {"Lyon", "FR", "EUR", 200, false}, {"Utrecht", "NL", "EUR", 210, false},
		{"Portland", "US", "USD", 55, false}, {"Zürich", "CH", "CHF", 81, true},
	}
)
