//! Finding the cheapest plan.
