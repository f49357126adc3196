"""A small file in each language, with the facts that a reader finds in it.

A definition is written `kind name start-end`, an import `module:member`, and a call `receiver.name/arguments`.
Each file documents `charge` as "Takes the money." and sets one value to 30.
"""

from textwrap import dedent
from typing import NamedTuple


class Sample(NamedTuple):
    text: str
    definitions: str
    imports: str = ""
    calls: str = ""

    @property
    def source(self):
        return dedent(self.text).lstrip("\n").encode()


SAMPLES = {
    "python": Sample(
        '''
        import os.path
        from ..net import send as post, Timeout
        LIMIT = 30

        class Card(Base):
            kind = "debit"

            @retry(3)
            async def charge(self, amount):
                """Takes the money. Never twice."""
                fee = os.path.join(amount, 1)
                return self.log(post(fee))
        ''',
        "constant LIMIT 3-3, class Card 5-12, variable Card.kind 6-6, method Card.charge 8-12",
        "os.path:, ..net:send, ..net:Timeout",
        "retry/1, os.path.join/2, self.log/1, post/1",
    ),
    "javascript": Sample(
        """
        import post, { Timeout } from './net.js';
        const fs = require('fs');
        const LIMIT = 30;
        export class Card extends Base {
          /** Takes the money. Never twice. */
          charge(amount) {
            const fee = fs.readFileSync(amount, 1);
            return new Timeout(post(fee));
          }
        }
        exports.refund = function () {};
        const cancel = () => 1;
        """,
        "constant LIMIT 3-3, class Card 4-10, method Card.charge 5-9, function refund 11-11, function cancel 12-12",
        "./net.js:default, ./net.js:Timeout, fs:",
        "require/1, fs.readFileSync/2, Timeout/1, post/1",
    ),
    "typescript": Sample(
        """
        import type { Money } from '@shop/money';
        export * from './net';
        export const LIMIT: number = 30;
        export interface Payer {
          pay(): void;
        }
        type Id = string;
        /** Takes the money. */
        export function charge(amount: number): Money;
        export function charge<T>(amount: T) {
          return bank.send<T>(amount);
        }
        """,
        "constant LIMIT 3-3, interface Payer 4-6, method Payer.pay 5-5, type Id 7-7, function charge 8-12",
        "@shop/money:Money, ./net:*",
        "bank.send/1",
    ),
    "tsx": Sample(
        """
        import * as ui from './ui';
        const LIMIT = 30;
        // Takes the money.
        export const charge = (props: Props) => {
          return <div onClick={() => pay(props)} />;
        };
        """,
        "constant LIMIT 2-2, function charge 3-6",
        "./ui:",
        "pay/1",
    ),
    "go": Sample(
        """
        package pay

        import net "example.invalid/shop/net"

        const Limit = 30

        type Card struct {
            Base
        }

        // Takes the money.
        func (c *Card) charge(amount int) error {
            fee := net.Send(amount, 1)
            return c.log(Receipt{fee})
        }
        """,
        "constant Limit 5-5, struct Card 7-9, method Card.charge 11-15",
        "example.invalid/shop/net:",
        "net.Send/2, c.log/1, Receipt/1",
    ),
    "rust": Sample(
        """
        use crate::net::{send, Timeout as Late};
        mod bank;
        const LIMIT: u32 = 30;
        #[derive(Debug)]
        pub struct Card;
        impl Payer for Card {
            /// Takes the money.
            #[inline]
            fn charge(&self, amount: u32) {
                let fee = bank::fee(amount, 1);
                assert!(self.log(send(fee)));
            }
        }
        """,
        "constant LIMIT 3-3, struct Card 4-5, method Card.charge 7-12",
        "crate::net:send, crate::net:Timeout, bank:",
        "bank.fee/2, assert/1, self.log/1, send/1",
    ),
    "java": Sample(
        """
        package shop.pay;
        import shop.net.Sender;
        public class Card extends Base {
            static final int LIMIT = 30;
            /**
             * Takes the money.
             * @param amount in cents
             */
            @Override
            public void charge(int amount) {
                int fee = Sender.send(amount, 1);
                new Receipt(fee);
            }
        }
        """,
        "class Card 3-14, constant Card.LIMIT 4-4, method Card.charge 5-13",
        "shop.net:Sender",
        "Sender.send/2, Receipt/1",
    ),
    "c": Sample(
        """
        #include "net.h"
        #define LIMIT 30
        typedef struct card { int number; } card;
        int refund(card *c);
        /* Takes the money. */
        SHOP_EXTERN char *charge(card *c, int amount) {
        #ifdef _WIN32
          if (amount) {
        #else
          if (!amount) {
        #endif
            send(c, amount);
          }
        }
        """,
        "constant LIMIT 2-2, struct card 3-3, function charge 5-14",
        "net.h:*",
        "send/2",
    ),
    "cpp": Sample(
        """
        #include <shop/net.hpp>
        namespace shop {
        constexpr int limit = 30;
        class Card : public Base {
          void charge(int amount);
        };
        /// Takes the money.
        template <typename T>
        void Card::charge(T amount) {
          net::send(amount, this->fee());
        }
        }
        """,
        "variable limit 3-3, class Card 4-6, method Card.charge 7-11",
        "shop/net.hpp:*",
        "net.send/2, this.fee/0",
    ),
    "csharp": Sample(
        """
        using Shop.Net;
        namespace Shop.Pay;
        public class Card : Base {
            const int Limit = 30;
            /// <summary>Takes the money.</summary>
            [Obsolete]
            public void charge(int amount) {
                var fee = Sender.Send(amount, 1);
                new Receipt(fee);
            }
        }
        """,
        "class Card 3-11, constant Card.Limit 4-4, method Card.charge 5-10",
        "Shop.Net:*",
        "Sender.Send/2, Receipt/1",
    ),
    "ruby": Sample(
        """
        require_relative "net"
        module Shop
          class Card < Base
            LIMIT = 30
            # Takes the money.
            def charge(amount)
              Net.post(amount, 1)
            end
          end
        end
        """,
        "module Shop 2-10, class Shop.Card 3-9, constant Card.LIMIT 4-4, method Card.charge 5-8",
        "net:*",
        "require_relative/1, Net.post/2",
    ),
    "php": Sample(
        r"""
        <?php
        namespace Shop\Pay;
        use Shop\Net\Sender;
        class Card extends Base {
            const LIMIT = 30;
            /** Takes the money. */
            public function charge($amount) {
                $this->log(Sender::send($amount, 1));
            }
        }
        """,
        "class Card 4-10, constant Card.LIMIT 5-5, method Card.charge 6-9",
        r"Shop\Net:Sender",
        "$this.log/1, Sender.send/2",
    ),
    "kotlin": Sample(
        """
        const val LIMIT = 30
        class Card(val number: String) : Base() {
            /** Takes the money. */
            fun charge(amount: Int) {
                val fee = amount + 1
            }
        }
        """,
        "constant LIMIT 1-1, class Card 2-7, method Card.charge 3-6",
    ),
    "swift": Sample(
        """
        let LIMIT = 30
        struct Card {}
        extension Card: Payer {
            /// Takes the money.
            func charge(amount: Int) {
                let fee = amount + 1
            }
        }
        """,
        "constant LIMIT 1-1, struct Card 2-2, method Card.charge 4-7",
    ),
    "scala": Sample(
        """
        class Card extends Base {
          val LIMIT = 30
          /** Takes the money. */
          def charge(amount: Int): Int = {
            val fee = amount + 1
            fee
          }
        }
        """,
        "class Card 1-8, constant Card.LIMIT 2-2, method Card.charge 3-7",
    ),
    "elixir": Sample(
        """
        defmodule Card do
          @limit 30
          @doc "Takes the money."
          @spec charge(integer) :: integer
          def charge(0), do: 0
          def charge(amount) when amount > 0 do
            amount
          end
        end
        """,
        "module Card 1-9, constant Card.limit 2-2, function Card.charge 3-8",
    ),
    "lua": Sample(
        """
        local LIMIT = 30
        --- Takes the money.
        function Card:charge(amount)
          local fee = amount + 1
        end
        """,
        "constant LIMIT 1-1, method Card.charge 2-5",
    ),
    "bash": Sample(
        """
        #!/bin/bash
        LIMIT=30
        # Takes the money.
        charge() {
          local fee=1
        }
        @test "a card is charged" {
          charge
        }
        """,
        "constant LIMIT 2-2, function charge 3-6, function a card is charged 7-9",
    ),
    "haskell": Sample(
        """
        module Card where
        limit = 30
        data Card = Card Int
        -- | Takes the money.
        charge :: Int -> Int
        charge 0 = 0
        charge amount = amount + 1
        """,
        "constant limit 2-2, type Card 3-3, function charge 4-7",
    ),
    "zig": Sample(
        """
        const limit = 30;
        pub const Card = struct {
            /// Takes the money.
            pub fn charge(amount: u32) u32 {
                const fee = amount + 1;
                return fee;
            }
        };
        """,
        "constant limit 1-1, struct Card 2-8, method Card.charge 3-7",
    ),
}
