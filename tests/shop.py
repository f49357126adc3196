"""A small repository that most tests search."""

SHOP = {
    "src/pay/__init__.py": "",
    "src/pay/service.py": '''
        from pay.gateway import send
        from pay.types import Payment

        TIMEOUT_SECONDS = 30
        MAX_RETRIES = 3


        def charge(payment: Payment, currency="EUR", note=""):
            """Charge a payment, and retry on timeout."""
            for _ in range(MAX_RETRIES):
                try:
                    return send(payment, timeout=TIMEOUT_SECONDS)
                except TimeoutError:
                    continue
            raise RuntimeError(f"Gave up on card {payment.card} after too many attempts")


        def describe(amount):
            return f"{amount} cents"
    ''',
    "src/pay/gateway.py": """
        from net.wire import transmit


        def send(body, **options):
            return transmit(body, options)
    """,
    "src/pay/types.py": "class Payment:\n    card: str\n",
    "src/pay/routes.py": """
        from pay.service import charge


        @app.post("/buy")
        def buy(request):
            return charge(request)
    """,
    "src/pay/jobs/nightly.py": "from pay.service import charge\n\n\ndef sweep(x):\n    charge(x, 'USD')\n",
    "src/admin/tools.py": "from pay.service import charge\n\n\ndef redo(x):\n    charge(x)\n",
    "src/billing/invoices.py": """
        from pay.service import charge


        def settle(invoice):
            return charge(invoice, "EUR", "monthly")
    """,
    "src/billing/reminders.py": "from billing.invoices import settle\n\n\ndef remind(x):\n    settle(x)\n",
    "src/cart/basket.py": "from pay.service import charge\n\n\ndef finish(x):\n    charge(x)\n",
    "src/net/wire.py": "def transmit(body, options):\n    return body\n",
    "src/auth/login.py": """
        def login(user, password):
            return user.password == password
    """,
    "src/mail/sender.py": "def deliver_email(address):\n    return address\n",
    "tests/test_service.py": """
        from pay.service import charge


        def test_charge_retries():
            assert charge(None)
    """,
    "config/app.yaml": "name: shop\npayment:\n  timeout: 30\n",
    "README.md": "# Shop\n\nOur mascot is a walrus.\n",
}
