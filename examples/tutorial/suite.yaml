version: 1
name: shop
cases:
  - name: a crash before the payment
    run:
      app: shop/app.mjs
      nemesis: kill:app@before:Produce
