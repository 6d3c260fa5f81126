defaultNamespace: shop
