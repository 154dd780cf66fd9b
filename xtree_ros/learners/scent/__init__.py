"""SCENT, by Butchart, Davey and Adams."""
